import type { Server } from "node:http";

const LOOK_MS = 20;

/**
 * Answers with a function that ends the server's connections as soon as no call is under way, or after `graceMs`.
 * Node's own close waits for a kept connection whose call ends later, and for one that has sent nothing yet.
 */
export function hangingUp(server: Server): (graceMs: number) => () => void {
  let underWay = 0;
  server.on("request", (_, response) => {
    underWay += 1;
    response.once("close", () => (underWay -= 1));
  });
  return (graceMs) => {
    const until = performance.now() + graceMs;
    const timer = setInterval(() => {
      if (underWay === 0 || performance.now() > until) server.closeAllConnections();
    }, LOOK_MS);
    return () => clearInterval(timer);
  };
}
