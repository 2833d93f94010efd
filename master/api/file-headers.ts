/** SVG is not among them: it can hold scripts. */
const RASTER_IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/i;

/** Crawled bytes must never run as our origin, whatever type their site gave them. Every reply has `nosniff` too. */
export function fileHeaders(contentType: string, fileName: string): Map<string, string> {
  const disposition = RASTER_IMAGE.test(contentType) ? "inline" : "attachment";
  return new Map([
    ["content-type", contentType],
    ["content-security-policy", "sandbox; default-src 'none'"],
    ["content-disposition", fileName ? `${disposition}; filename="${fileName}"` : disposition],
  ]);
}
