import type { S3, S3ClientConfig } from "@aws-sdk/client-s3";
import { importPeer } from "../sinks/peer.ts";
import type { S3Options } from "./s3-options.ts";

/** The SDK is large and optional, so it is loaded only here. */
export async function makeClient(
  { endpoint, region = "us-east-1", credentials }: S3Options,
  overrides: S3ClientConfig = {},
): Promise<S3> {
  const sdk = await importPeer("@aws-sdk/client-s3", "S3", () => import("@aws-sdk/client-s3"));
  // Its notice that later versions need a newer Node is of no use to an operator.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  return new sdk.S3({
    endpoint,
    region,
    credentials,
    // Other servers have no DNS name for each bucket, and many do not know the newer checksums.
    forcePathStyle: endpoint !== undefined,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 5000, socketTimeout: 30_000 },
    ...overrides,
  });
}
