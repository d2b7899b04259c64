import { Tracer as PowertoolsTracer } from '@aws-lambda-powertools/tracer';
import type { Subsegment } from 'aws-xray-sdk-core';
import emitter from 'aws-xray-sdk-core/dist/lib/segment_emitter.js';
import { createSocket, type SocketOptions } from 'node:dgram';
import type { Tracer } from '../core/ports.js';
import type { Flushable } from './powertools.js';

type Sent = (error: Error | null) => void;

interface Emitter {
  socket?: { send(data: Buffer, offset: number, length: number, port: number, host: string, sent: Sent): void };
}

// Lambda gives the daemon's address as numbers, which need no resolver to be loaded.
const lookup: SocketOptions['lookup'] = (host, options, found) =>
  /^[\d.]+$/.test(host) ? found(null, host, 4) : process.getBuiltinModule('node:dns').lookup(host, options, found);

// On Lambda the SDK opens a socket for each segment and tells nobody when it is done, so a freeze can strand one.
function watchEmitter(): Flushable['flush'] {
  const socket = createSocket({ type: 'udp4', lookup }).unref();
  const sending = new Set<() => void>();
  let idle = Promise.resolve();
  // A socket that cannot bind drops its queue without calling back. Tracing must not hold up an answer.
  socket.on('error', () => sending.forEach((done) => done()));
  (emitter as Emitter).socket = {
    send(data, offset, length, port, host, sent) {
      const left = new Promise<void>((resolve) => {
        const done = (): void => {
          sending.delete(done);
          resolve();
        };
        sending.add(done);
        socket.send(data, offset, length, port, host, (error) => {
          done();
          // On success the SDK only serialises the segment again, for a debug line.
          if (error) sent(error);
        });
      }).catch(sent);
      idle = sending.size > 1 ? Promise.all([idle, left]).then(() => undefined) : left;
    },
  };
  return () => idle;
}

let flush: Flushable['flush'] | undefined;

function close(subsegment: Subsegment): void {
  subsegment.close();
  // The SDK holds a subsegment back while one inside it is open, as it is when a handler ran out of time.
  if ((subsegment as Subsegment & { counter: number }).counter > 0) subsegment.flush();
}

/** Records each call as an X-Ray subsegment, with its annotations and nothing else. */
export function createXRay(service: string): Tracer & Flushable {
  // The URL of an outbound request often holds a caller's arguments.
  const tracer = new PowertoolsTracer({ serviceName: service, captureHTTPsRequests: false });
  return {
    flush: (flush ??= watchEmitter()),
    span(name, work) {
      const parent = tracer.provider.getSegment();
      if (!parent) return work(() => undefined);
      const subsegment = parent.addNewSubsegment(name);
      // A context of its own keeps the calls of a batch apart. An author's Tracer finds the subsegment there.
      const context = tracer.provider.getNamespace() as { runAndReturn<T>(run: () => T): T };
      return context.runAndReturn(async () => {
        tracer.setSegment(subsegment);
        tracer.annotateColdStart();
        tracer.addServiceNameAnnotation();
        try {
          return await work((annotations, result) => {
            for (const key of Object.keys(annotations)) subsegment.addAnnotation(key, annotations[key] as string);
            if (result === 'error') subsegment.addErrorFlag();
            if (result === 'fault') subsegment.addFaultFlag();
          });
        } finally {
          close(subsegment);
          tracer.setSegment(parent);
        }
      });
    },
  };
}
