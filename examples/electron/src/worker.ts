export * from 'historian-engine/worker';
