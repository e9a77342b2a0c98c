import { open, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';

/** Writes a private file that does not exist yet, and removes it if that fails. */
export async function writeNewFile(path: string, text: Iterable<string> | AsyncIterable<string>): Promise<void> {
  const file = await open(path, 'wx', 0o600).catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`cannot write ${path}: ${cause.code === 'EEXIST' ? 'it exists; name a new file' : cause.message}`, {
      cause,
    });
  });
  try {
    await pipeline(text, file.createWriteStream({ flush: true }));
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}
