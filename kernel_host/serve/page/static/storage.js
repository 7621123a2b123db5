// The browser's storage may be full or forbidden, as in a frame of Word on the web. The page works without it.

function shelf(kind) {
  return {
    get(name) {
      try {
        return JSON.parse(window[kind].getItem(`kernel-host.${name}`));
      } catch {
        return null;
      }
    },
    /** Returns whether the value was kept. Null removes it. */
    set(name, value) {
      try {
        if (value === null) window[kind].removeItem(`kernel-host.${name}`);
        else window[kind].setItem(`kernel-host.${name}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const inBrowser = shelf("localStorage");
export const inTab = shelf("sessionStorage");
