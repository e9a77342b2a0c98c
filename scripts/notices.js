import { readFileSync } from 'node:fs';

/** A library's own dependencies count too, since its build may have inlined them. */
function noticesOf(name) {
  const read = (file) => readFileSync(new URL(`../node_modules/${name}/${file}`, import.meta.url), 'utf8');
  const { version, dependencies = {} } = JSON.parse(read('package.json'));
  return [`${name} ${version}\n\n${read('LICENSE').trim()}`, ...Object.keys(dependencies).flatMap(noticesOf)];
}

/** The licences of the libraries that went into a bundle, from the paths of its inputs. */
export function noticesFor(inputs) {
  const libraries = inputs.flatMap((input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? []);
  return [...new Set([...new Set(libraries)].flatMap(noticesOf))].join('\n\n').replaceAll('\r', '');
}
