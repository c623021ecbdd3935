// A thread that runs one script at a time, each in a new virtual machine.
import { constants, setPriority } from 'node:os';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { ToThread } from './messages.js';
import { type Engine, Sandbox } from './sandbox.js';

const port = parentPort as MessagePort;
const { stopFlag, engine }: { stopFlag: Int32Array; engine: Engine } = workerData;

// Lower the priority so that a busy script does not slow other calls. Only Linux sets priority per thread.
if (process.platform === 'linux') setPriority(constants.priority.PRIORITY_BELOW_NORMAL);

let sandbox: Sandbox | undefined;

port.on('message', (message: ToThread) => {
  if (message.type === 'answer') return sandbox?.answer(message);
  if (message.type === 'stop') return sandbox?.stop();
  sandbox = new Sandbox(message, stopFlag, port);
  return sandbox.start(engine);
});
