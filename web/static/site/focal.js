// The focal length in a photo's EXIF.

import exifr from "../../runtimes/full.esm.js";

const LONGEST_FTYP = 50; // bytes that exifr accepts; a recent iPhone's HEIC lists more brands than fit
const SHORT_FTYP = "\0\0\0\x14ftypheic\0\0\0\0heic";

/** The file with a short `ftyp` box, and padding for the rest of it, so that every offset holds. */
async function withFewBrands(file) {
  const head = await file.slice(0, 8).arrayBuffer();
  const length = new DataView(head).getUint32(0);
  if (new TextDecoder().decode(head.slice(4)) !== "ftyp" || length <= LONGEST_FTYP) return file;
  const padding = new DataView(new ArrayBuffer(4));
  padding.setUint32(0, length - SHORT_FTYP.length);
  return new Blob([SHORT_FTYP, padding, "free", file.slice(SHORT_FTYP.length + 8)]);
}

/** As on 35 mm film, or undefined. */
export const filmFocal = (file) => withFewBrands(file)
  .then((readable) => exifr.parse(readable, ["FocalLengthIn35mmFormat"]))
  .then((tags) => tags?.FocalLengthIn35mmFormat, () => undefined);
