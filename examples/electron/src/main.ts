import { join } from 'node:path';
import { app, BrowserWindow, dialog, ipcMain, MessageChannelMain, utilityProcess } from 'electron';
import type { Message } from 'historian-engine';
import type { Order } from './engine.js';
import { reply } from './model.js';

function startEngine(): Electron.UtilityProcess {
  // Threads and native modules need real files, so the engine runs from outside the archive.
  const root = import.meta.dirname.replace(/\.asar$/, '.asar.unpacked');
  return utilityProcess.fork(join(root, 'engine', 'main.js'), [join(app.getPath('userData'), 'history')]);
}

function connect(engine: Electron.UtilityProcess, page: Electron.WebContents): void {
  const { port1, port2 } = new MessageChannelMain();
  engine.postMessage({ type: 'connect', sessions: ['chat'] } satisfies Order, [port1]);
  page.postMessage('historian-port', null, [port2]);
}

function quitWith(engine: Electron.UtilityProcess): void {
  let isQuitting = false;
  app.on('window-all-closed', () => app.quit());
  app.on('will-quit', (event) => {
    event.preventDefault();
    isQuitting = true;
    engine.postMessage({ type: 'close' } satisfies Order);
  });
  engine.on('exit', (code) => {
    if (!isQuitting) dialog.showErrorBox('The engine stopped', `It exited with code ${code}.`);
    app.exit(code);
  });
}

void app.whenReady().then(() => {
  const engine = startEngine();
  quitWith(engine);
  ipcMain.handle('reply', (_event, messages: Message[]) => reply(messages));

  const window = new BrowserWindow({ webPreferences: { preload: join(import.meta.dirname, 'preload.cjs') } });
  // Each load gets a new port, since a reload closes the old one.
  window.webContents.on('did-finish-load', () => connect(engine, window.webContents));
  return window.loadFile(join(import.meta.dirname, 'index.html'));
});
