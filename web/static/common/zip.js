// Zip files over Blobs, so that no more than a part of one member is ever in the page's memory.

import { partsOf } from "./buffers.js";

const [LOCAL, CENTRAL, END] = [0x04034b50, 0x02014b50, 0x06054b50]; // signatures
const [STORED, DEFLATED, UTF8_NAMES, VERSION] = [0, 8, 0x800, 20];
const MOST_BYTES = 2 ** 32 - 2 ** 24; // without Zip64, and with room for the directory
const LONGEST_END = 22 + 0xffff;

const CRC = Uint32Array.from({ length: 256 }, (_, byte) => Array(8).fill().reduce((sum) => (sum & 1 ? 0xedb88320 : 0) ^ (sum >>> 1), byte));

export async function checksum(blob) {
  let sum = -1;
  for await (const part of partsOf(blob, 1 << 20)) for (let at = 0; at < part.length; at++) sum = CRC[(sum ^ part[at]) & 255] ^ (sum >>> 8);
  return ~sum >>> 0;
}

const short = (number) => [number & 255, (number >>> 8) & 255];
const long = (number) => [...short(number), ...short(number >>> 16)];
const bytes = (...fields) => Uint8Array.from(fields.flat());

/** The files, uncompressed. */
export async function zipOf(files) {
  const now = new Date();
  const time = [short((now.getHours() << 11) | (now.getMinutes() << 5)), short(((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate())].flat();
  const [members, directory] = [[], []];
  let offset = 0;
  for (const file of files) {
    const name = [...new TextEncoder().encode(file.name)];
    const facts = [short(VERSION), short(UTF8_NAMES), short(STORED), time, long(await checksum(file)), long(file.size), long(file.size), short(name.length), short(0)].flat();
    const head = bytes(long(LOCAL), facts, name);
    members.push(head, file);
    directory.push(bytes(long(CENTRAL), short(VERSION), facts, Array(10).fill(0), long(offset), name));
    offset += head.length + file.size;
    if (offset > MOST_BYTES) throw new Error("They are larger than 4 GB, the limit for one file.");
  }
  const listing = new Blob(directory);
  return new Blob([...members, listing, bytes(long(END), long(0), short(files.length), short(files.length), long(listing.size), long(offset), short(0))]);
}

const viewOf = async (blob) => new DataView(await blob.arrayBuffer());

/** Each member's `name`, `size`, `sum` and `content()`. Both this and `content` throw if the file is damaged. */
export async function membersOf(zip) {
  const tail = await viewOf(zip.slice(-LONGEST_END));
  let end = tail.byteLength - 22;
  while (tail.getUint32(end, true) !== END) end--;
  const start = tail.getUint32(end + 16, true);
  const directory = await viewOf(zip.slice(start, start + tail.getUint32(end + 12, true)));
  let at = 0;
  return Array.from({ length: tail.getUint16(end + 10, true) }, () => {
    const [method, nameLength, extraLength, commentLength] = [10, 28, 30, 32].map((field) => directory.getUint16(at + field, true));
    const [signature, sum, packedSize, size, offset] = [0, 16, 20, 24, 42].map((field) => directory.getUint32(at + field, true));
    if (signature !== CENTRAL) throw new Error("The directory is damaged.");
    const name = new TextDecoder().decode(new Uint8Array(directory.buffer, at + 46, nameLength));
    at += 46 + nameLength + extraLength + commentLength;

    async function content() {
      const head = await viewOf(zip.slice(offset, offset + 30));
      const from = offset + 30 + head.getUint16(26, true) + head.getUint16(28, true);
      const packed = zip.slice(from, from + packedSize);
      const blob = method === DEFLATED ? await inflated(packed, size) : packed;
      if ((await checksum(blob)) !== sum) throw new Error("The checksum is wrong.");
      return blob;
    }

    return { name, size, sum, content };
  });
}

function inflated(packed, size) {
  const bounded = new TransformStream({ transform: (part, out) => ((size -= part.length) < 0 ? out.error() : out.enqueue(part)) });
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(bounded)).blob();
}
