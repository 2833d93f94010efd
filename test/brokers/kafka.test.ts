// Against librdkafka's mock cluster, not a Kafka broker.
import { gzipSync } from "node:zlib";
import { CompressionCodecs, CompressionTypes, Kafka, logLevel } from "kafkajs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createGuard } from "../../engine/guard.ts";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { startKafkaMock } from "../../scripts/servers/kafka-mock.mjs";
import { openKafkaSink } from "../../storage/sinks/kafka.ts";
import { intakeContract, numbered, openIntake } from "../intake/contract.ts";
import { idOf, openSink, parcel, sinkContract } from "../sinks/contract.ts";
import { startSinkRelay } from "../sinks/relay.ts";
import { startKafkaFront } from "./kafka-front.ts";
import { freshName, loopbackCertificates } from "./support.ts";

const HEADED = Buffer.from("92b6dc05" + "0000000000" + "809bee02", "hex");

let mock;
let producer;
let brokers;

beforeAll(async () => {
  mock = await startKafkaMock();
  brokers = `127.0.0.1:${mock.ports[0]}`;
  producer = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING }).producer();
  await producer.connect();
});
afterAll(async () => {
  await producer?.disconnect();
  await mock?.stop();
});

const put = (topic, bodies, options?) =>
  producer.send({ topic, messages: bodies.map((value, n) => ({ value, partition: n % 4 })), ...options });

/** With kcat, a client that shares no code with ours. */
function recordsOf(topic, cluster = mock) {
  const lines = String(cluster.kcat(["-C", "-e", "-X", "fetch.wait.max.ms=1", "-t", topic, "-f", "%k\t%h\t%s\n"]));
  const records = lines.split("\n").slice(0, -1);
  return records
    .map((line) => line.split("\t"))
    .map(([id, headers, json]) => ({ id, headers, data: JSON.parse(json) }));
}

async function relay() {
  const front = await startKafkaFront(mock.ports[0]);
  const started = await startSinkRelay(front.port);
  front.advertised.port = started.port;
  return started;
}

describe("the sink", () => {
  sinkContract({
    type: "kafka",
    open: openKafkaSink,
    port: () => mock.ports[0],
    relay,
    queue: true,
    target: (topic = freshName()) => ({
      settings: (address) => ({ brokers: address, topic }),
      read: async () => recordsOf(topic),
      refusable: async () => ({ data: { text: "x".repeat(1_100_000) }, reason: /too large .* 1100011 bytes/ }),
    }),
  });

  test("all replicas must have a record, whose key is the id, in a topic of the task's own by default", async () => {
    const front = await startKafkaFront(mock.ports[0]);
    await (await openSink(openKafkaSink, { brokers: `127.0.0.1:${front.port}` })).write([parcel(1, { a: 1 })]);
    expect([...front.acks]).toEqual([-1]);
    expect(recordsOf("spinneret.default.site")).toEqual([{ id: idOf(1), headers: "rule=page,run=1", data: { a: 1 } }]);
  });

  test("a topic with a low limit refuses only what is too large by itself", async () => {
    const { port } = await startKafkaFront(mock.ports[0], { maxBytes: 5000 });
    const settings = { brokers: `127.0.0.1:${port}`, topic: freshName() };
    const parcels = numbered(30).map((key, n) => parcel(key, { text: "x".repeat(n === 11 ? 6000 : 1000) }));
    expect(await (await openSink(openKafkaSink, settings)).write(parcels)).toMatchObject([{ id: idOf("m1011") }]);
    expect(new Set(recordsOf(settings.topic).map(({ id }) => id)).size).toBe(29);
  });
});

describe("the intake", () => {
  intakeContract({
    type: "kafka",
    relay,
    // An OffsetCommit's generation, -1, with its empty member, after the group's name.
    acknowledgement: "site\xff\xff\xff\xff\0\0",
    queue: (topic = freshName()) => ({
      settings: (address) => ({ brokers: address, topic }),
      put: (bodies) => put(topic, bodies),
    }),
  });

  test("each task reads all of a topic, and a named group goes on where it was", async () => {
    const topic = freshName();
    await put(topic, numbered(2));
    async function firstFor(owner, group?) {
      const source = await openIntake("kafka", { brokers, topic, group }, owner);
      const bodies = await source.take(group ? 1 : 2);
      await source.acknowledge();
      return bodies;
    }
    for (const owner of [{}, { task: "other" }, { tenant: "other" }])
      expect(await firstFor(owner)).toEqual(numbered(2));
    expect([...(await firstFor({}, "g")), ...(await firstFor({ task: "other" }, "g"))].sort()).toEqual(numbered(2));
  });

  test("gzip is read, and a record without a value is an empty message", async () => {
    const topic = freshName();
    await put(topic, ["packed", null], { compression: CompressionTypes.GZIP });
    expect(await (await openIntake("kafka", { brokers, topic })).take(2)).toEqual(["", "packed"]);
  });

  test.for(["snappy", "lz4", "zstd"])("a batch in %s gives an error that names it", async (codec) => {
    const topic = freshName();
    mock.kcat(["-P", "-t", topic, "-z", codec], `${"compressible ".repeat(100)}\n`);
    const source = await openIntake("kafka", { brokers, topic });
    await expect(source.take(1)).rejects.toThrow(new RegExp(`holds ${codec} batches; only gzip or none`, "i"));
  });

  test("a damaged batch gives a clear error", async () => {
    const topic = freshName();
    const damage = { compress: async () => Buffer.from("not gzip") };
    vi.spyOn(CompressionCodecs, CompressionTypes.GZIP).mockReturnValueOnce(damage);
    await put(topic, ["lost"], { compression: CompressionTypes.GZIP });
    const source = await openIntake("kafka", { brokers, topic });
    await expect(source.take(1)).rejects.toThrow(/a batch of the Kafka topic cannot be decoded/);
  });

  test.for([
    ["unpacks to 130 MB", () => Buffer.concat(Array(130).fill(gzipSync(Buffer.alloc(1 << 20))))],
    // One record of 6 MB, with an empty key and value and three million empty headers.
    ["decodes to millions of objects", () => gzipSync(Buffer.concat([HEADED, Buffer.alloc(6_000_000)]))],
  ])("under a guard, a small batch that %s is cut off", async ([, packed]) => {
    const topic = freshName();
    vi.spyOn(CompressionCodecs, CompressionTypes.GZIP).mockReturnValueOnce({ compress: async () => packed() });
    await put(topic, ["any"], { compression: CompressionTypes.GZIP });
    const source = await openIntake("kafka", { brokers, topic }, { guard: createGuard(["127.0.0.1"]) });
    await expect(source.take(1)).rejects.toThrow(/more than 128 MB/);
  });

  test("where retention has passed its offset, it goes on from the oldest record", async () => {
    const topic = freshName();
    await put(topic, ["first"]);
    const source = await openIntake("kafka", { brokers, topic });
    await source.take(1);
    for (const letter of "abc") await put(topic, [letter.repeat(2_000_000)]);
    expect((await source.take(2)).map((body) => body[0])).toEqual(["b", "c"]);
  });
});

describe("connecting", () => {
  const deliver = async (settings, guard?) =>
    (await openSink(openKafkaSink, { topic: freshName(), ...settings }, guard)).write([parcel(1, {})]);

  test("a cluster of three is found through the first of the brokers that answers", async ({ onTestFinished }) => {
    const three = await startKafkaMock({ brokers: 3 });
    onTestFinished(three.stop);
    const settings = { brokers: [await freePort(), three.ports[2]].map((port) => `127.0.0.1:${port}`), topic: "t" };
    await (await openSink(openKafkaSink, settings)).write(numbered(40).map((key) => parcel(key, key)));
    const source = await openIntake("kafka", settings);
    expect((await source.take(40)).map((json) => JSON.parse(json))).toEqual(numbered(40));
    await source.acknowledge();
  });

  test("under a guard, a broker that the cluster names is checked too", async () => {
    const [front, named] = [await startKafkaFront(mock.ports[0]), await startSinkRelay(mock.ports[0])];
    const settings = { brokers: `127.0.0.1:${front.port}`, topic: freshName() };
    front.advertised.port = named.port;
    // Both are on one address, so this guard allows only the first that it is asked about.
    const guard = () => ({ ...createGuard([]), allows: vi.fn().mockReturnValueOnce(true) });

    await expect(deliver(settings, guard())).rejects.toThrow(/not a public address/);
    await expect(openIntake("kafka", settings, { guard: guard() })).rejects.toThrow(/not a public address/);
    expect(named.seen.connections).toBe(0);
    await deliver(settings, createGuard(["127.0.0.1"]));
    expect(named.seen.connections).toBe(1);
  });

  test("TLS checks the certificate, and SASL the password", async ({ onTestFinished }) => {
    const { paths, ca, remove } = await loopbackCertificates();
    onTestFinished(remove);
    const front = await startKafkaFront(mock.ports[0], { certificates: paths, login: ["ann", "hers"] });
    const settings = { brokers: `localhost:${front.port}`, tls: true, ca, username: "ann", password: "hers" };

    await expect(deliver({ ...settings, ca: undefined })).rejects.toThrow(/certificate/);
    await expect(deliver({ ...settings, password: "wrong" })).rejects.toThrow(/Authentication failed/);
    await expect(deliver({ ...settings, sasl: "scram-sha-512" })).rejects.toThrow(/not supported by the server/);
    expect([...front.mechanisms]).toEqual(["PLAIN", "SCRAM-SHA-512"]);
    const topic = freshName();
    expect(await deliver({ ...settings, topic })).toEqual([]);
    expect(await (await openIntake("kafka", { ...settings, topic })).take(1)).toEqual(["{}"]);
  });
});
