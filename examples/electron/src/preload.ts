import { contextBridge, ipcRenderer } from 'electron';
import type { Message } from 'historian-engine';

// A port cannot cross the context bridge, but it can be posted to the page.
ipcRenderer.on('historian-port', ({ ports }) => window.postMessage('historian-port', '*', ports));

contextBridge.exposeInMainWorld('reply', (messages: Message[]) => ipcRenderer.invoke('reply', messages));
