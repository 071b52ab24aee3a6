/**
 * A WebSocket client's side of a byte stream (RFC 6455). The runtime's own client takes only an
 * address, and here the bytes go through another program's stdin and stdout.
 */
import { concat } from "@std/bytes";
import { toBase64 } from "../../base/bytes.ts";
import { MAX_EVENT_BYTES } from "../../base/limits.ts";
import { fromBytes, toBytes } from "../../base/text.ts";

const OPCODES = { text: 1, close: 8, ping: 9, pong: 10 };
/** The top bit marks a message's last frame in the first byte, and a masked one in the second. */
const TOP_BIT = 0x80;

export class WebSocketPipe {
  #reader: ReadableStreamDefaultReader<Uint8Array>;
  #writer: WritableStreamDefaultWriter<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(input: ReadableStream<Uint8Array>, output: WritableStream<Uint8Array>) {
    this.#reader = input.getReader();
    this.#writer = output.getWriter();
  }

  async open(): Promise<void> {
    const request = [
      "GET / HTTP/1.1",
      "Host: localhost",
      "Upgrade: websocket",
      "Connection: Upgrade",
      `Sec-WebSocket-Key: ${toBase64(crypto.getRandomValues(new Uint8Array(16)))}`,
      "Sec-WebSocket-Version: 13",
    ];
    await this.#writer.write(toBytes(`${request.join("\r\n")}\r\n\r\n`));
    let response = "";
    while (!response.endsWith("\r\n\r\n")) response += fromBytes(await this.#read(1));
    if (!response.startsWith("HTTP/1.1 101")) throw new Error("it refused the connection");
  }

  send(text: string): Promise<void> {
    return this.#write(OPCODES.text, toBytes(text));
  }

  /** The next message. Throws once the other side has closed. */
  async receive(): Promise<string> {
    const parts: Uint8Array[] = [];
    while (true) {
      const [head, size] = await this.#read(2);
      const lengthBytes = size < 126 ? [size] : [...await this.#read(size === 126 ? 2 : 8)];
      const length = lengthBytes.reduce((sum, byte) => sum * 256 + byte);
      if (length > MAX_EVENT_BYTES) throw new Error("its message is too large");
      const payload = await this.#read(length);
      const opcode = head & 0x0f;
      if (opcode === OPCODES.close) throw closed();
      if (opcode === OPCODES.ping) await this.#write(OPCODES.pong, payload);
      if (opcode > OPCODES.close) continue;
      parts.push(payload);
      if (head & TOP_BIT) return fromBytes(concat(parts));
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#writer.close(), this.#reader.cancel()]);
  }

  #write(opcode: number, payload: Uint8Array): Promise<void> {
    const [size, ...more] = lengthBytesOf(payload);
    const mask = crypto.getRandomValues(new Uint8Array(4));
    const head = Uint8Array.of(TOP_BIT | opcode, TOP_BIT | size, ...more, ...mask);
    return this.#writer.write(concat([head, payload.map((byte, at) => byte ^ mask[at % 4])]));
  }

  async #read(count: number): Promise<Uint8Array> {
    const chunks = [this.#unread];
    let length = this.#unread.length;
    while (length < count) {
      const { value } = await this.#reader.read();
      if (!value) throw closed();
      chunks.push(value);
      length += value.length;
    }
    const bytes = chunks.length > 1 ? concat(chunks) : this.#unread;
    this.#unread = bytes.subarray(count);
    return bytes.subarray(0, count);
  }
}

/** A length is one byte, or 126 and two more, or 127 and eight more. */
function lengthBytesOf({ length }: Uint8Array): number[] {
  if (length < 126) return [length];
  const wide = new Uint8Array(8);
  new DataView(wide.buffer).setBigUint64(0, BigInt(length));
  return length <= 0xffff ? [126, ...wide.subarray(6)] : [127, ...wide];
}

function closed(): Error {
  return new Error("it closed the connection");
}
