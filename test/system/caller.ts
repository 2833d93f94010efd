// A client that calls the masters in turn, over both protocols, and repeats only what the API says may be repeated.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, credentials, status } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";
import { callGrpc } from "../api/grpc.ts";
import { KEY } from "./fleet.ts";

const MAX_TRIES = 20;
const PAUSE_MS = 40;

/** Adds `urlOf(0)`, `urlOf(1)`… to the task, each in a call of its own, and reads its status between them. */
export function keepCalling(masters, name, urlOf) {
  const options = {
    "grpc.enable_http_proxy": 0,
    "grpc.max_reconnect_backoff_ms": 200,
    "grpc.initial_reconnect_backoff_ms": 100,
  };
  const targets = masters.map(({ url, grpc }) => ({
    url,
    client: new Client(grpc, credentials.createInsecure(), options),
  }));
  const seen = { calls: 0, repeats: { http: 0, grpc: 0 }, added: 0, failures: [] };
  let going = true;
  onTestFinished(() => {
    going = false;
    for (const { client } of targets) client.close();
  });

  const ways = {
    async http({ url }, urls, headers) {
      const [route, init] = urls ? ["requests", { method: "POST", body: JSON.stringify({ urls }) }] : ["status", {}];
      const response = await fetch(`${url}/api/tasks/${name}/${route}`, { ...init, headers }).catch(() => null);
      if (!response || response.status === 503) return null;
      if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
      return response.json();
    },
    grpc: ({ client }, urls, headers) =>
      callGrpc(client, urls ? "AddRequests" : "GetStatus", { name, urls }, headers).catch((error) =>
        error.code === status.UNAVAILABLE ? null : Promise.reject(error),
      ),
  };

  async function call(protocol, first, urls?) {
    const headers = { authorization: `Bearer ${KEY}`, "idempotency-key": randomUUID() };
    seen.calls += 1;
    for (let tries = 0; tries < MAX_TRIES; tries += 1) {
      const answer = await ways[protocol](targets[(first + tries) % targets.length], urls, headers);
      if (answer) return answer;
      seen.repeats[protocol] += 1;
      await sleep(PAUSE_MS);
    }
    throw new Error("no master answered");
  }

  async function loop(protocol) {
    for (let turn = 0; going; turn += 1) {
      try {
        // A change that was made twice would find its URL known, and add nothing.
        const { added } = await call(protocol, turn, [urlOf(seen.added++)]);
        if (added !== 1) throw new Error(`added ${added}`);
        await call(protocol, turn + 1);
      } catch (error) {
        seen.failures.push(`${protocol}: ${error.message}`);
      }
      await sleep(PAUSE_MS);
    }
  }

  const loops = Promise.all([loop("http"), loop("grpc")]);
  return async () => {
    going = false;
    await loops;
    return seen;
  };
}
