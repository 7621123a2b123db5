import { h, link } from "./dom.js";
import { titled } from "./shell.js";

const ccBy = () => link("https://creativecommons.org/licenses/by/4.0/", "CC BY 4.0");

export function about(session) {
  const credit = (name, href, ...text) => h("section.card", h("h2", link(href, name)), text);
  return titled(
    "About",
    `kernel-host ${session.version}, under the MIT licence. Its bundled tools use these sources.`,
    h(
      "div.credits",
      credit(
        "Fedlex",
        "https://www.fedlex.admin.ch",
        h("p", "Swiss federal law, published by the Federal Chancellery and reused under Art. 49 of SR 170.512.1."),
        h(
          "p.muted",
          { lang: "de" },
          "Dies ist keine amtliche Veröffentlichung. Massgebend ist allein die Veröffentlichung durch die Bundeskanzlei.",
        ),
        h("p.muted", "This is not an official publication. Only the Federal Chancellery’s is authoritative."),
      ),
      credit(
        "Onlinekommentar",
        "https://onlinekommentar.ch",
        h("p", "Open commentaries on Swiss law, by the authors that each result names, under ", ccBy(), "."),
        h("p.muted", "They are converted to plain text and split into pages."),
      ),
      credit(
        "Open-Meteo",
        "https://open-meteo.com/",
        h("p", "Weather data by Open-Meteo.com, under ", ccBy(), "."),
        h("p.muted", "Its free service is for non-commercial use only."),
      ),
      credit(
        "GeoNames",
        "https://www.geonames.org/",
        h("p", "Names of places and their time zones, under ", ccBy(), "."),
        h("p.muted", "The host holds a shortened extract of them."),
      ),
    ),
  );
}
