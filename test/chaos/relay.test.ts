import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startRelay } from "../../chaos/relay.mjs";

async function echoThroughRelay() {
  const heard = [];
  const server = createServer((socket) => {
    socket.on("error", () => {}).on("data", (data) => heard.push(String(data)) && socket.write(data));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = await startRelay(server.address().port, "COMMIT");
  const client = connect(relay.port, "127.0.0.1");
  onTestFinished(() => {
    client.destroy();
    relay.close();
    server.close();
  });
  const say = (text) => client.write(text) && once(client, "data").then(String);
  await say("hello");
  return { relay, client, heard, say };
}

test("a reset breaks an idle connection", async () => {
  const { relay, client } = await echoThroughRelay();
  relay.cut("reset");
  expect(await once(client, "error")).toMatchObject([{ code: "ECONNRESET" }]);
});

test("a black hole holds everything until the last of its cuts is mended", async () => {
  const { relay, heard, say } = await echoThroughRelay();
  const mends = [relay.cut("black_hole"), relay.cut("black_hole")];
  const answer = say("anyone?");
  for (const mend of mends) {
    await sleep(50);
    expect(heard).toEqual(["hello"]);
    mend();
  }
  expect(await answer).toBe("anyone?");
});

test("only a marked request loses its answer, and it has got through", async () => {
  const { relay, heard, say } = await echoThroughRelay();
  relay.cut("lost_answer");
  expect(await say("SELECT")).toBe("SELECT");
  await expect(say("COMMIT")).rejects.toThrow("ECONNRESET");
  expect(heard).toEqual(["hello", "SELECT", "COMMIT"]);
});

test("a slow link answers late", async () => {
  const { relay, say } = await echoThroughRelay();
  relay.cut("slow");
  const from = performance.now();
  await say("soon?");
  expect(performance.now() - from).toBeGreaterThan(250);
});
