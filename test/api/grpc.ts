import { once } from "node:events";
import { Metadata } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { PROTO_FILES, PROTO_FOLDER } from "../../proto/contract.ts";

const DEFINITION = loadSync(PROTO_FILES, {
  includeDirs: [PROTO_FOLDER],
  keepCase: true,
  defaults: true,
  longs: Number,
});

/** Of a stream that has no end, both protocols give the first message. */
export async function callGrpc(client, name, request, headers) {
  const method = DEFINITION.CrawlerMaster[name] ?? DEFINITION["spinneret.v1.Spinneret"][name];
  const call = [
    method.path,
    method.requestSerialize,
    method.responseDeserialize,
    request,
    Metadata.fromHttp2Headers(headers),
  ];
  if (name === "Watch") {
    const stream = client.makeServerStreamRequest(...call).on("error", () => {});
    return (await once(stream, "data").finally(() => stream.cancel()))[0];
  }
  if (method.responseStream) return client.makeServerStreamRequest(...call).toArray();
  return new Promise((resolve, reject) =>
    client.makeUnaryRequest(...call, (error, reply) => (error ? reject(error) : resolve(reply))),
  );
}
