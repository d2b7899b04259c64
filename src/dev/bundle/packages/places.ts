import { dependencyHolding, findPackage, type Package } from './installed.js';
import { routeFrom, type Project } from './project.js';

/** Where a dependency's files go in the bundle. Only the copy that the project itself would find gets the plain name. */
export function placeOfPackage({ name, version, folder }: Package, project: Project): string {
  if (findPackage(name, project.folder)?.folder === folder) return `node_modules/${name}`;
  return `node_modules/.indirect/${name.replace('/', '+')}@${version}/node_modules/${name}`;
}

/** Where a file would be in the bundle, if it were shipped as it is. */
export function placeOfFile(file: string, project: Project): string {
  const dependency = dependencyHolding(file, project.folder);
  if (dependency) return `${placeOfPackage(dependency, project)}/${routeFrom(dependency.folder, file)}`;
  return routeFrom(project.mirrored, file).replace(/^(\.\.\/)+/, '.outside/');
}
