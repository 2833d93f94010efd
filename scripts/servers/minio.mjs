import { join } from "node:path";
import { request } from "undici";
import { condaProgram } from "../conda-packages.mjs";
import { daemon, makeFolder, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

const CREDENTIALS = { accessKeyId: "spinneret", secretAccessKey: "spinneret-secret" };

async function isReady(endpoint) {
  const reply = await request(`${endpoint}/minio/health/cluster`, { reset: true, signal: AbortSignal.timeout(500) });
  await reply.body.dump();
  return reply.statusCode === 200;
}

async function makeBucket(endpoint, Bucket) {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { S3 } = await import("@aws-sdk/client-s3");
  const s3 = new S3({ endpoint, region: "us-east-1", credentials: { ...CREDENTIALS }, forcePathStyle: true });
  await s3.createBucket({ Bucket }).finally(() => s3.destroy());
}

/** An S3 server with one empty `bucket`. Ask `condaProgram("minio")` first whether it is there. */
export async function startMinio({ dir, bucket = "spinneret", env = {} } = {}) {
  const program = condaProgram("minio");
  if (!program) throw new Error("MinIO is not installed; `node scripts/conda-packages.mjs` installs it");
  const folder = makeFolder("minio", dir);
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const server = daemon({
    program,
    args: ["server", "--quiet", "--address", address, "--certs-dir", join(folder, "certs"), join(folder, "data")],
    env: {
      HOME: folder,
      MINIO_ROOT_USER: CREDENTIALS.accessKeyId,
      MINIO_ROOT_PASSWORD: CREDENTIALS.secretAccessKey,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
      ...env,
    },
    log: join(folder, "server.log"),
    answers: () => isReady(endpoint),
  });
  const stop = await startInFolder(server, folder, async () => {
    await server.start();
    await makeBucket(endpoint, bucket);
  });
  return Object.assign(server, { endpoint, bucket, credentials: { ...CREDENTIALS }, stop });
}
