import { metrics, type MeterProvider, type Span, SpanStatusCode, trace, type TracerProvider } from '@opentelemetry/api';
import type { EventOf, Historian, HistorianEvent } from '../index.js';

const SCOPE = 'historian-engine';

export interface TelemetryOptions {
  /** By default the global ones. */
  meterProvider?: MeterProvider;
  tracerProvider?: TracerProvider;
}

/** Turns an engine's events into metrics, and each job into a span. Returns the function that stops it. */
export function instrument(historian: Pick<Historian, 'on'>, options: TelemetryOptions = {}): () => void {
  const record = metricsOf(options.meterProvider ?? metrics.getMeterProvider());
  const tracer = (options.tracerProvider ?? trace.getTracerProvider()).getTracer(SCOPE);
  const jobs = new Map<string, Span>();
  const begin = ({ session, reason, kind, first, last, time }: EventOf<'fired'>): void => {
    const attributes = {
      'historian.session': session,
      'historian.reason': reason,
      'historian.first': first,
      'historian.last': last,
    };
    jobs.set(session, tracer.startSpan(`historian ${kind}`, { attributes, startTime: time, root: true }));
  };

  const unsubscribe = historian.on((event) => {
    record(event);
    if (event.type === 'fired') return begin(event);
    const span = jobs.get(event.session);
    // A summarizer's own words may quote a message, so only the cause goes out.
    if (event.type === 'failed') span?.setStatus({ code: SpanStatusCode.ERROR, message: event.cause });
    if (event.type === 'published')
      span?.setStatus({ code: SpanStatusCode.OK }).setAttribute('historian.summary', event.id);
    if (event.type !== 'transition') return;
    span?.addEvent(event.to, event.time);
    if (event.to !== 'idle' && event.to !== 'triggering') return;
    span?.end(event.time);
    jobs.delete(event.session);
  });
  return () => {
    unsubscribe();
    for (const span of jobs.values()) span.end();
  };
}

/** No metric names a session, which would give a host one series for each. */
function metricsOf(provider: MeterProvider): (event: HistorianEvent) => void {
  const meter = provider.getMeter(SCOPE);
  const events = meter.createCounter('historian.events', { description: 'Events by type, and by reason or cause' });
  const summarized = meter.createCounter('historian.summarized', {
    description: 'Source of published summaries',
    unit: '{token}',
  });
  const freed = meter.createHistogram('historian.swap.freed', {
    description: 'What a swap took off a request',
    unit: '{token}',
  });
  return (event) => {
    if (event.type === 'transition') return;
    const why = 'reason' in event ? event.reason : 'cause' in event ? event.cause : undefined;
    events.add(1, { type: event.type, ...(why && { why }) });
    if (event.type === 'published') summarized.add(event.sourceTokens, { kind: event.kind });
    if (event.type === 'swapped') freed.record(Math.max(0, event.before - event.after));
  };
}
