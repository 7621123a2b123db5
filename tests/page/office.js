// A stand-in for Office.js, with the part of WordApi 1.4 that the pane may use. Anything else throws.
// As in Word, a command waits in a queue until `sync`, and a property can be read only after it was loaded.

history.pushState = history.replaceState = null; // The real library does this too.

window.file = {
  runs: [
    { text: "The tenant is liable. " },
    { text: "Müller owes 9,400 francs.\rHe denies it." },
    { text: " Signed." },
  ],
  selected: 1,
  mode: "Off",
  version: 1.4,
  isProtected: false,
};

function newContext() {
  const queue = [];

  function proxy(properties, methods) {
    const loaded = {};
    const load = (name) => {
      queue.push(() => (loaded[name] = properties[name].get()));
      return object;
    };
    const object = new Proxy(
      { load, ...methods },
      {
        get(target, name) {
          if (name in target) return target[name];
          if (name in loaded) return loaded[name];
          throw new Error(`${String(name)} is not loaded, or not known`);
        },
        set(_, name, value) {
          const { set } = properties[name];
          return queue.push(() => set(value));
        },
      },
    );
    return object;
  }

  function range(run) {
    const insertText = (text, location) => {
      const added = { text };
      queue.push(() => {
        if (file.isProtected) throw new Error("AccessDenied");
        if (location !== "After") throw new Error(`${location} would not leave the selection as it is`);
        added.tracked = file.mode !== "Off";
        file.runs.splice(file.runs.indexOf(run) + 1, 0, added);
      });
      return range(added);
    };
    return proxy({ text: { get: () => run.text }, hyperlink: { set: (href) => (run.href = href) } }, { insertText });
  }

  const changeTrackingMode = { get: () => file.mode, set: (mode) => (file.mode = mode) };
  return {
    document: proxy({ changeTrackingMode }, { getSelection: () => range(file.runs[file.selected] ?? { text: "" }) }),
    async sync() {
      for (const command of queue.splice(0)) command();
    },
  };
}

window.Office = {
  HostType: { Word: "Word" },
  onReady: async () => ({ host: "Word" }),
  context: { requirements: { isSetSupported: (name, version) => name === "WordApi" && version <= file.version } },
};
window.Word = { run: (work) => work(newContext()) };
