import { CfnUserPoolIdentityProvider, type CfnUserPoolIdentityProviderProps } from 'aws-cdk-lib/aws-cognito';
import { Annotations, SecretValue, Token } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import type { Manifest } from '../../src/manifest.js';
import { isArray, quote } from '../../src/json/values.js';
import { addOutput } from '../outputs.js';
import type { CognitoProps, IdentityProviderProps } from '../props.js';
import type { Pool } from './user-pool.js';

type Protocol = Pick<CfnUserPoolIdentityProviderProps, 'providerType' | 'providerDetails' | 'attributeMapping'>;

/** Cognito's own names for itself and for its social providers. */
const reservedNames = ['cognito', 'facebook', 'google', 'loginwithamazon', 'signinwithapple'];

const samlEmail = 'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/emailaddress';

function checkUrl(url: unknown, subject: string): void {
  if (typeof url === 'string' && (Token.isUnresolved(url) || (/^https:\/\/\S+$/.test(url) && URL.canParse(url))))
    return;
  throw new Error(`${subject} is ${quote(url)}. Give an HTTPS URL.`);
}

function oidcOf(scope: Construct, oidc: NonNullable<IdentityProviderProps['oidc']>, subject: string): Protocol {
  const { issuer, clientId, clientSecret } = oidc;
  checkUrl(issuer, `${subject}.issuer`);
  if (issuer.includes('/.well-known/'))
    throw new Error(`${subject}.issuer is the address of a discovery document. Give the "issuer" that it names.`);
  const secret = SecretValue.isSecretValue(clientSecret) ? clientSecret.unsafeUnwrap() : clientSecret;
  for (const [key, text] of Object.entries<unknown>({ clientId, clientSecret: secret }))
    if (typeof text !== 'string' || text === '')
      throw new Error(`${subject} needs the ${key} that its provider gave you.`);
  if (!Token.isUnresolved(clientSecret) && !secret.startsWith('{{resolve:')) {
    const warning = `${subject}.clientSecret is in the template, as text. Give SecretValue.secretsManager('its name').`;
    Annotations.of(scope).addWarningV2('gatehouse:plain-secret', warning);
  }
  return {
    providerType: 'OIDC',
    providerDetails: {
      oidc_issuer: issuer,
      client_id: clientId,
      client_secret: secret,
      authorize_scopes: 'openid email',
      attributes_request_method: 'GET',
    },
    attributeMapping: { email: 'email' },
  };
}

function samlOf(saml: NonNullable<IdentityProviderProps['saml']>, subject: string): Protocol {
  checkUrl(saml.metadataUrl, `${subject}.metadataUrl`);
  return {
    providerType: 'SAML',
    providerDetails: { MetadataURL: saml.metadataUrl },
    attributeMapping: { email: samlEmail },
  };
}

/** Only the email is mapped, for showing, and it stays unverified. So nothing that a provider says decides access. */
function protocolOf(scope: Construct, provider: IdentityProviderProps, subject: string): Protocol {
  const { oidc, saml } = provider;
  if (oidc && !saml) return oidcOf(scope, oidc, `${subject}.oidc`);
  if (saml && !oidc) return samlOf(saml, `${subject}.saml`);
  throw new Error(`${subject} needs either oidc or saml.`);
}

function domainsOf({ domains = [] }: IdentityProviderProps, subject: string): string[] {
  const fits = (domain: unknown): boolean =>
    typeof domain === 'string' && /^(?=.{1,40}$)[\w-]+(\.[\w-]+)+$/.test(domain);
  if (!isArray(domains) || domains.length > 50 || !domains.every(fits))
    throw new Error(
      `${subject}.domains is ${quote(domains)}. List up to 50, such as "acme.example", of 40 characters at most.`,
    );
  return domains.map((domain) => domain.toLowerCase());
}

/** A pool's user names start with the provider's, and ignore case. So `Acme` and `acme` would share their people. */
function checkNames(names: readonly string[]): void {
  const bad = names.find(
    (name) => !/^[a-z\d][a-z\d.-]{2,31}$/i.test(name) || reservedNames.includes(name.toLowerCase()),
  );
  if (bad !== undefined) {
    throw new Error(
      `cognito.identityProviders has the name ${quote(bad)}. Use 3 to 32 letters, digits, dots and hyphens, and none of Cognito's own names, such as Google.`,
    );
  }
  refuseRepeats(
    names.map((name) => name.toLowerCase()),
    'name',
  );
}

function refuseRepeats(texts: readonly string[], what: string): void {
  const repeated = texts.find((text, index) => texts.indexOf(text) !== index);
  if (repeated !== undefined)
    throw new Error(
      `cognito.identityProviders has the ${what} "${repeated}" twice, if letter case is ignored. Keep one.`,
    );
}

/** What a customer's administrator must enter at their provider. */
function addProviderOutputs(scope: Construct, { userPool, loginUrl }: Pool): void {
  addOutput(scope, 'SamlEntityId', `urn:amazon:cognito:sp:${userPool.userPoolId}`, 'To enter at a SAML provider');
  if (loginUrl === undefined) return;
  addOutput(scope, 'SamlReplyUrl', `${loginUrl}/saml2/idpresponse`, 'To enter at a SAML provider');
  addOutput(scope, 'OidcRedirectUri', `${loginUrl}/oauth2/idpresponse`, 'To register at an OIDC provider');
}

/** Adds each customer's provider to the pool. Gives references to their names, so that a client is made after them. */
export function createIdentityProviders(
  scope: Construct,
  { identityProviders }: CognitoProps,
  { pool, manifest }: { pool: Pool; manifest: Manifest },
): string[] {
  if (identityProviders === undefined) return [];
  if (manifest.tenantClaim === undefined) {
    throw new Error(
      "cognito.identityProviders names tenants, but the app has none, so they would share their data. Set tenant in defineApp, such as tenant: 'tenant'.",
    );
  }
  checkNames(Object.keys(identityProviders));
  const providers = Object.entries(identityProviders).map(([name, provider]) => {
    const subject = `cognito.identityProviders.${name}`;
    return { name, protocol: protocolOf(scope, provider, subject), domains: domainsOf(provider, subject) };
  });
  refuseRepeats(
    providers.flatMap(({ domains }) => domains),
    'domain',
  );
  addProviderOutputs(scope, pool);
  return providers.map(
    ({ name, protocol, domains }) =>
      new CfnUserPoolIdentityProvider(scope, `Provider-${name}`, {
        userPoolId: pool.userPool.userPoolId,
        providerName: name,
        idpIdentifiers: domains.length > 0 ? domains : undefined,
        ...protocol,
      }).ref,
  );
}
