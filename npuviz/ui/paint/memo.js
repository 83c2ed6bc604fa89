// What the browser keeps from one visit to the next. A frame inside another program may be denied that storage.

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`npuviz ${name}`));
  } catch {
    return null;
  }
}

// A value of null forgets.
export function remember(name, value) {
  try {
    if (value === null) localStorage.removeItem(`npuviz ${name}`);
    else localStorage.setItem(`npuviz ${name}`, JSON.stringify(value));
  } catch {
    // It then lasts only as long as the view.
  }
}
