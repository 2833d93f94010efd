import { createRequire } from "node:module";
import type { S3 } from "@aws-sdk/client-s3";
import { StoreError } from "../../engine/store.ts";
import type { S3Options } from "./s3-options.ts";

const SDK = "@aws-sdk/client-s3";

/** The SDK is large and optional, so it is loaded only here. */
export async function makeClient({ endpoint, region = "us-east-1", credentials }: S3Options): Promise<S3> {
  const sdk = await import("@aws-sdk/client-s3").catch(explainAbsence);
  // The version is pinned, so its notice that later ones need a newer Node is of no use to an operator.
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
  });
}

function explainAbsence(error: NodeJS.ErrnoException): never {
  if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  const own = createRequire(import.meta.url)("spinneret/package.json") as { peerDependencies: Record<string, string> };
  const message = `blobs in S3 need a package that is not installed; run \`npm install ${SDK}@${own.peerDependencies[SDK]}\``;
  throw new StoreError(message, { transient: false, cause: error });
}
