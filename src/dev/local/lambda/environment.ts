import { delimiter } from 'node:path';
import { standInPrefix, variables, type Environment } from '../../../aws/environment.js';
import { functionContext, region } from './context.js';

/** What a client needs in order to sign a request for a stand-in. */
export const dummyCredentials = {
  AWS_REGION: region,
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_EC2_METADATA_DISABLED: 'true',
} as const;

/** What a local function's variables are made from, besides the shell's. */
export interface LocalFunction {
  readonly name: string;
  /** The bundle's folder. */
  readonly folder: string;
  /** Where an AWS client goes that was given no emulator. */
  readonly fallbackEndpoint: string;
  /** The variables of `.env`. */
  readonly fromFile?: Environment;
  /** The variables that lead to the local table, queue and secret. */
  readonly standIns?: Environment;
  readonly awsIdentity?: boolean;
}

const endpointPrefix = 'AWS_ENDPOINT_URL_';

/** These lead back to the project, which Lambda does not have. */
const aboutTheProject = /^(NODE_PATH|INIT_CWD|PWD|OLDPWD|npm_.*)$/;

const only = (environment: Environment, keep: (name: string, value?: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(environment).filter(([name, value]) => keep(name, value)));

// Every variable that gives an AWS identity starts with AWS_, so the function inherits only a few harmless AWS_ ones.
function inherited(name: string, awsIdentity: boolean): boolean {
  if (/^AWS_/i.test(name)) return awsIdentity || /^AWS_(ENDPOINT_URL(_\w+)?|XRAY_\w+|LAMBDA_LOG_LEVEL)$/.test(name);
  const isOwn = Object.values<string>(variables).includes(name) || name.startsWith(standInPrefix);
  return !isOwn && !aboutTheProject.test(name);
}

/** The stand-ins' variables, under names that only Gatehouse's own client reads. */
function privately(standIns: Environment): Environment {
  const renamed = Object.entries(standIns).map(
    ([name, value]) => [name.replace(endpointPrefix, standInPrefix), value] as const,
  );
  return only(Object.fromEntries(renamed), (name) => !name.startsWith('AWS_'));
}

/** Keeps the app's own clients off AWS: dummy credentials, and a local endpoint wherever the developer names none. */
function withoutAws(developers: Environment, local: LocalFunction): Environment {
  const { fallbackEndpoint, standIns = {}, fromFile = {} } = local;
  const named = fromFile.AWS_REGION || region;
  const endpoints = developers.AWS_ENDPOINT_URL
    ? {}
    : { AWS_ENDPOINT_URL: fallbackEndpoint, ...only(standIns, (name) => name.startsWith(endpointPrefix)) };
  return { ...endpoints, ...developers, ...dummyCredentials, AWS_REGION: named, AWS_DEFAULT_REGION: named };
}

/** A function's variables: the developer's, overridden by Lambda's and then by `given`. */
export function functionEnvironment(shell: Environment, local: LocalFunction, given: Environment): Environment {
  const { name, folder, fromFile = {}, standIns = {}, awsIdentity = false } = local;
  const context = functionContext(name);
  // The shell's NODE_OPTIONS are for the command. An empty endpoint would send a client to AWS.
  const developers = only(
    { ...fromFile, ...only(shell, (variable) => variable !== 'NODE_OPTIONS') },
    (variable, value) => inherited(variable, awsIdentity) && !(variable.startsWith('AWS_') && !value),
  );
  const traced = (given.AWS_XRAY_DAEMON_ADDRESS ?? developers.AWS_XRAY_DAEMON_ADDRESS) !== undefined;
  const merged: Environment = {
    POWERTOOLS_TRACE_ENABLED: String(traced),
    ...(awsIdentity ? developers : withoutAws(developers, local)),
    ...privately(standIns),
    PATH: developers.PATH?.split(delimiter)
      .filter((each) => !each.includes('node_modules'))
      .join(delimiter),
    AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
    LAMBDA_TASK_ROOT: folder,
    AWS_LAMBDA_FUNCTION_NAME: context.functionName,
    AWS_LAMBDA_FUNCTION_VERSION: context.functionVersion,
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: context.memoryLimitInMB,
    AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
    AWS_LAMBDA_LOG_GROUP_NAME: context.logGroupName,
    AWS_LAMBDA_LOG_STREAM_NAME: context.logStreamName,
    ...given,
  };
  return only(merged, (_name, value) => value !== undefined);
}
