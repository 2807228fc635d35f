import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const FORMAT = "v1.";

export class Secrets {
  readonly #secretKey: string;
  readonly #sealingKey: Buffer;

  constructor(secretKey: string) {
    this.#secretKey = secretKey;
    this.#sealingKey = this.deriveKey("sealing");
  }

  /** A key of its own for each purpose, such as signing sessions. */
  deriveKey(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secretKey, "nightjar", purpose, 32));
  }

  /** `owner` names the row, so that a sealed value cannot be moved to another. */
  seal(text: string, owner: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#sealingKey, nonce).setAAD(Buffer.from(owner));
    const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
    return FORMAT + Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64url");
  }

  open(sealed: string, owner: string): string {
    const bytes = Buffer.from(sealed.slice(FORMAT.length), "base64url");
    const decipher = createDecipheriv(CIPHER, this.#sealingKey, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(Buffer.from(owner)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)),
      decipher.final(),
    ]).toString();
  }
}
