import { readdirSync, readFileSync } from 'node:fs';

/** A library's own dependencies count too, since its build may have inlined them. */
function noticesOf(name) {
  const folder = new URL(`../node_modules/${name}/`, import.meta.url);
  const read = (file) => readFileSync(new URL(file, folder), 'utf8');
  const licence = readdirSync(folder).find((file) => file.startsWith('LICENSE'));
  const { version, dependencies = {} } = JSON.parse(read('package.json'));
  return [`${name} ${version}\n\n${read(licence).trim()}`, ...Object.keys(dependencies).flatMap(noticesOf)];
}

/** The licences of the libraries that went into a bundle, from the paths of its inputs. */
export function noticesFor(inputs) {
  const libraries = inputs.flatMap((input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? []);
  return [...new Set([...new Set(libraries)].flatMap(noticesOf))].join('\n\n').replaceAll('\r', '');
}
