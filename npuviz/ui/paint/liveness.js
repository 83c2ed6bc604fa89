// Tells a view when its Python is out of reach. JupyterLab leaves a widget on show after its kernel has gone.

const ENDED = ["dead", "restarting", "autorestarting", "terminating"];

// Calls `onChange(isLive)`. A lost connection may come back; a kernel that has ended never does.
export function watchKernel(model, onChange, signal) {
  const kernel = model.widget_manager?.kernel;
  if (!kernel?.statusChanged) return;
  let [hasEnded, wasLive] = [false, true];

  function check() {
    hasEnded ||= kernel.isDisposed || ENDED.includes(kernel.status);
    const isLive = !hasEnded && kernel.connectionStatus === "connected";
    if (isLive !== wasLive) onChange(isLive);
    wasLive = isLive;
  }

  const changes = [kernel.statusChanged, kernel.connectionStatusChanged, kernel.disposed];
  for (const change of changes) change.connect(check);
  signal.addEventListener("abort", () => {
    for (const change of changes) change.disconnect(check);
  });
  check();
}
