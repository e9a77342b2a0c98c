export { type BackupResult, backupStore } from '../../store/backup.js';
export type { OnProgress } from '../../store/copy.js';
export { type VacuumResult, vacuumStore } from '../../store/vacuum.js';
export { type CheckOptions, checkStore, type SessionReport, type StoreReport } from './check-store.js';
export { exportSession } from './export-session.js';
export type { Finding, FindingKind } from './findings.js';
export { type ImportResult, importSession } from './import-session.js';
