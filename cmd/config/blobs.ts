import { resolve } from "node:path";
import { refuse } from "../../spider/task/problem.ts";
import type { BlobOptions } from "../../storage/blobs/open.ts";
import type { Settings } from "./schema.ts";

export function blobsOf(settings: Settings["blobs"], folder: string): BlobOptions | null {
  if (!settings) return null;
  const { dir, ...s3 } = settings;
  if (dir !== undefined) {
    const [other] = Object.keys(s3);
    if (other) refuse(["blobs", other], "is for S3, and has no effect beside dir; keep one of them");
    return { kind: "folder", path: resolve(folder, dir) };
  }
  const { bucket, access_key_id: accessKeyId, secret_access_key: secretAccessKey, ...place } = s3;
  if (bucket === undefined) refuse(["blobs"], "give dir for a folder, or bucket for S3");
  if (accessKeyId && secretAccessKey)
    return { kind: "s3", bucket, ...place, credentials: { accessKeyId, secretAccessKey } };
  if (accessKeyId || secretAccessKey) refuse(["blobs"], "access_key_id and secret_access_key go together");
  return { kind: "s3", bucket, ...place };
}
