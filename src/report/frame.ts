import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** The page's HTML, parted where a file's data goes. No text of a session is ever in it. */
export interface Frame {
  opening: string;
  closing: string;
  policy: string;
}

/** Only a live page may make requests, and only to its own server. */
export async function loadFrame({ isLive }: { isLive: boolean }): Promise<Frame> {
  const [script, style] = await Promise.all([bundled('page.js'), bundled('page.css')]);
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    'img-src data:',
    `connect-src ${isLive ? "'self'" : "'none'"}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');
  const opening = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Historian</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This report is drawn by its own script. Allow JavaScript to see it.</noscript>
`;
  return { opening, closing: `<script>${script}</script>\n</body>\n</html>\n`, policy };
}

function bundled(name: string): Promise<string> {
  const manifest = createRequire(import.meta.url).resolve('historian-engine/package.json');
  return readFile(join(manifest, '../dist/src/report', name), 'utf8');
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}
