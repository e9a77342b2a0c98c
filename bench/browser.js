import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find((path) => existsSync(path));

export const hasChromium = executablePath !== undefined;

export async function launchChromium() {
  if (!hasChromium) throw new Error('chromium is not on PATH');
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath, args: ['--disable-quic', '--disable-gpu'] });
}
