// Compares each entry point's declarations with its report in api/. With --write, renews the reports.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';

const write = process.argv.includes('--write');
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const [none, error] = [{ logLevel: ExtractorLogLevel.None }, { logLevel: ExtractorLogLevel.Error }];

function matches(subpath: string): boolean {
  const declarations = resolve(exports[subpath].import.replace(/\.js$/, '.d.ts'));
  const compilerOptions = { module: 'nodenext', lib: ['es2023'], types: ['node'], strict: true, skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: process.cwd(),
      mainEntryPointFilePath: declarations,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [declarations] } },
      apiReport: {
        enabled: true,
        reportFileName: subpath.slice(2) || 'index',
        reportFolder: resolve('test/package/api'),
        reportTempFolder: resolve('dist/api'),
        // A type that an export mentions is a promise too, whether or not it has a name to import.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: { default: error },
        extractorMessageReporting: {
          default: error,
          'ae-forgotten-export': none,
          'ae-missing-release-tag': none,
          'ae-undocumented': none,
        },
        tsdocMessageReporting: { default: none },
      },
    },
  });
  const messageCallback = (message: { messageId: string; handled: boolean }) => {
    message.handled ||= /^console-(preamble|compiler-version-notice)$/.test(message.messageId);
  };
  return Extractor.invoke(config, { localBuild: write, printApiReportDiff: !write, messageCallback }).succeeded;
}

const changed = Object.keys(exports).filter((subpath) => exports[subpath].import && !matches(subpath));
if (changed.length > 0) {
  console.error(`The API of ${changed.join(', ')} is not as reported. If that is meant, run "npm run api -- --write".`);
  process.exitCode = 1;
} else {
  console.log('Every entry point matches its report.');
}
