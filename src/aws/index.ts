export { awsServices, lambdaHandler, type LambdaContext, type LambdaHandler, type LambdaOptions } from './handler.js';
