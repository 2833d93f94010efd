export const INTERRUPTED = 130;

/** Aborts at the first Ctrl-C or SIGTERM. A later one ends the process at once, which loses nothing either. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    // npm passes on a Ctrl-C that the terminal has already delivered, so one key press can come twice.
    if (firstAt && performance.now() - firstAt > 200) process.exit(INTERRUPTED);
    firstAt ||= performance.now();
    controller.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return controller.signal;
}
