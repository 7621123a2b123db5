"""Requests in German, French and Italian, with citations as each language writes them. See `marked` for the braces."""

SEARCH_LAWS = """
    suche Gesetze zum Thema {Tierschutz} | welche Erlasse gibt es zu {Raumplanung}? | suche Erlasse zu {Kernenergie}
    finde Bundesgesetze über {Fernmeldewesen} | gibt es ein Gesetz über {Geldspiele} | Gesetze zum {Umweltschutz}
    cherche les lois sur la {protection des eaux} | quelles lois fédérales sur le {travail}? | lois sur les {cartels}
    trouve les lois concernant les {étrangers} | existe-t-il une loi sur le {blanchiment d'argent} ?
    cerca leggi sulla {circolazione stradale} | trova leggi federali su {energia} | esiste una legge sulle {epidemie}?
    quali leggi ci sono sulle {foreste}? | cerca le leggi sul {diritto d'autore}
"""

GET_LAW_METADATA = """
    ist das {BGÖ} noch in Kraft? | welche SR-Nummer hat das {UWG} | wann ist das {MWSTG} in Kraft getreten?
    seit wann gilt die {StPO} | was ist SR {173.110}? | wie lautet der volle Titel des {BVG} | Angaben zum {SVG}
    la {LPD} est-elle en vigueur? | quel est le numéro RS de la {LAMal} | quand le {CPC} est-il entré en vigueur ?
    quel est le titre complet de la {LTF} ? | informations sur la loi RS {142.31} | à quoi correspond le RS {241} ?
    le {CPP} est-il toujours en vigueur ? | la {LTr} est-elle encore valable ?
    quando è entrata in vigore la {LStrI}? | informazioni sulla legge RS {210} | la {LEF} è ancora in vigore?
    qual è il numero RS del {CPP}? | qual è il titolo completo della {LAVS} | che legge è RS {741.01}?
"""

GET_LAW_TEXT = """
    zeig mir Art. {20} {law=OR} | was steht in Artikel {641} {law=ZGB}? | zeige Art. {8 Abs. 2} {law=BV}
    Wortlaut von Art. {3} {law=UWG} auf {language=Italienisch} | zeige Art. {4} {law=DSG}, Stand {date=2021-12-31}
    wie lautet Art. {139} {law=StGB}? | was sagt Art. {336c Abs. 1 lit. b} {law=OR} | Art. {29 Abs. 2} {law=BV}
    gib mir den Text von Artikel {12} des {law=Datenschutzgesetzes} | lies mir Art. {253 ff.} {law=OR} vor
    ich brauche Artikel {59} der {law=ZPO} | bitte Art. {90 Ziff. 2} {law=SVG} anzeigen | zitiere Art. {27} {law=ZGB}
    zeig mir die Artikel {1 bis 10} {law=ZGB} | was regelt Art. {16} von SR {law=152.3} | {law=OR} Art. {62}
    Art. {14} {law=DSG} in der Fassung vom {date=2022-01-01} | kannst du mir Art. {9} {law=BV} zeigen?
    ich will Art. {7} {law=KVG} nachlesen | ich würde gern Art. {30} {law=BV} lesen | Inhalt von Art. {48} {law=OR}
    was steht in Art. {36} der {law=Bundesverfassung} | Artikel {18} {law=OR} auf {language=Französisch}
    montre-moi l'art. {55} {law=CO} | que dit l'article {2} {law=CC}? | affiche l'art. {8 al. 1} {law=Cst.}
    quel est le texte de l'article {97} du {law=CO} ? | que prévoit l'art. {28a al. 1 ch. 2} {law=CC} ?
    donne-moi l'article {6} de la {law=LPD} | lis-moi l'article {146} du {law=Code pénal} | art. {24 al. 1} {law=CO}
    je voudrais voir l'art. {319 ss} {law=CO} | affiche les articles {11 à 19} {law=CC} | cite l'art. {13} {law=Cst}
    texte de l'art. {7} du RS {law=152.3} | peux-tu me montrer l'art. {221} {law=CPC} en {language=allemand} ?
    l'art. {5} {law=LPD} dans sa version du {date=2022-06-30} | teneur de l'article {1} du {law=Code des obligations}
    j'aimerais lire l'article {43} {law=CO} | je veux voir le contenu de l'art. {16} {law=LAMal}
    voglio vedere l'art. {47} {law=CO} | qual è il contenuto dell'articolo {20} {law=CC}?
    mostrami l'art. {111} {law=CP} in {language=italiano} | testo dell'articolo {19} {law=LPD}
    cosa dice l'art. {28} {law=CC}? | che cosa prevede l'articolo {58 cpv. 1} del {law=CO}?
    art. {10 cpv. 2} {law=Cost.}
    dammi il testo dell'art. {3 cpv. 1 lett. a} {law=LCSl} | leggimi l'articolo {8} del {law=Codice civile}
    fammi vedere l'art. {25} della {law=LAMal} | mostra gli articoli {40-44} {law=CO} | cita l'art. {266 segg.} {law=CO}
    vorrei leggere l'articolo {4} della RS {law=235.1} | puoi mostrarmi l'art. {123} {law=CP} in {language=tedesco}?
    l'art. {12} {law=LPD} nella versione del {date=2021-03-01} | cosa stabilisce l'art. {26} della {law=Costituzione}
"""

LIST_AMENDMENTS = """
    was hat sich im {OR} seit {since=2022} geändert? | Änderungen von SR {311.0} seit {since=2020}
    zeig mir die Änderungen des {MWSTG} | wurde das {ZGB} seit {since=2019} revidiert? | Revisionen der {ZPO}
    Änderungen am {KVG} vor {before=2015} | was wurde in der {BV} nach {after=2018} geändert
    Änderungen des {StGB} zwischen {since=2016} und {until=2021} | wann wurde das {UWG} zuletzt geändert?
    qu'est-ce qui a changé dans le {CO} depuis {since=2021}? | modifications de RS {210} depuis {since=2019}
    liste les modifications de la {LAMal} | le {CP} a-t-il été modifié depuis {since=2023} ?
    modifications du {CC} avant {before=2012} | quelles sont les révisions de la {LPD} après {after=2020} ?
    modifications du {CPC} entre {since=2017} et {until=2022}
    cosa è cambiato nella {LPD} dal {since=2020}? | modifiche del {CP} | elenca le modifiche al {CC} dal {since=2018}
    il {CO} è stato modificato dopo il {after=2021}? | modifiche della {LAMal} prima del {before=2010}
    che cosa è stato modificato nel {CPP}?
    quali sono le modifiche della RS {101} tra il {since=2014} e il {until=2019}?
"""

BROWSE_TAXONOMY = """
    zeig mir die Systematische Rechtssammlung | welche Erlasse stehen unter SR {64}? | Untergruppen von SR {2}
    parcourir le recueil systématique | que contient le chapitre RS {31}? | quelles lois sont classées sous RS {83} ?
    sfoglia la raccolta sistematica | mostra le sottocategorie di RS {9} | quali leggi si trovano sotto RS {22}?
"""
