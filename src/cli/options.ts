import { InvalidArgumentError, Option } from 'commander';

export function jsonOption(): Option {
  return new Option('--json', 'print the result as one JSON object');
}

export function storeOption(description: string): Option {
  return new Option('--store <dir>', description).argParser((path) => {
    if (path === '') throw new InvalidArgumentError('Name a folder.');
    return path;
  });
}

export function positiveInteger(text: string): number {
  const value = Number(text);
  if (/^\d+$/.test(text) && value > 0 && Number.isSafeInteger(value)) return value;
  throw new InvalidArgumentError('Give a whole number above zero, in digits alone.');
}

export function exampleHelp(...examples: string[]): string {
  return ['\nExamples:', ...examples.map((example) => `  historian ${example}`)].join('\n');
}
