// The `result` that the fake account may give on each route, in the types of Cloudflare's own SDK.

import type * as Applications from "cloudflare/resources/containers/applications/applications";
import type * as Images from "cloudflare/resources/containers/images";
import type * as D1 from "cloudflare/resources/d1/d1";
import type * as Databases from "cloudflare/resources/d1/database/database";
import type * as Buckets from "cloudflare/resources/r2/buckets/buckets";
import type * as Workers from "cloudflare/resources/workers/beta/workers/workers";
import type * as Assets from "cloudflare/resources/workers/scripts/assets/upload";
import type * as Deployments from "cloudflare/resources/workers/scripts/deployments";
import type * as Schedules from "cloudflare/resources/workers/scripts/schedules";
import type * as Settings from "cloudflare/resources/workers/scripts/script-and-version-settings";
import type * as Scripts from "cloudflare/resources/workers/scripts/scripts";
import type * as Secrets from "cloudflare/resources/workers/scripts/secrets";
import type * as Subdomain from "cloudflare/resources/workers/scripts/subdomain";
import type * as Versions from "cloudflare/resources/workers/scripts/versions";
import type * as Subdomains from "cloudflare/resources/workers/subdomains";

/** Wrangler calls it, but the SDK has no such route, so its answer is held to nothing. */
type Undescribed = unknown;

/** Wrangler takes the version's id from a field that the SDK lacks. */
type Upload = Scripts.ScriptUpdateResponse & { deployment_id: string };

/** The SDK leaves a version's "list of bindings" untyped. Wrangler reads it as that of the settings. */
type WithBindings<Version extends { resources: object }> = Omit<Version, "resources"> & {
  resources: Omit<Version["resources"], "bindings"> & Pick<Settings.ScriptAndVersionSettingGetResponse, "bindings">;
};

export type Answers = Partial<{
  "GET d1/database": Databases.DatabaseListResponse[];
  "POST d1/database": D1.D1;
  "GET d1/database/*": D1.D1;
  "POST d1/database/*/query": Databases.QueryResult[];
  "GET r2/buckets/*": Buckets.Bucket;
  "POST r2/buckets": Buckets.Bucket;
  "GET workers/subdomain": Subdomains.SubdomainGetResponse;
  "GET workers/workers/*": Workers.Worker;
  "GET workers/scripts": Scripts.ScriptListResponse[];
  "PUT workers/scripts/*": Upload;
  "POST workers/scripts/*/assets-upload-session": Assets.UploadCreateResponse;
  "GET workers/scripts/*/deployments": Deployments.DeploymentListResponse;
  "POST workers/scripts/*/deployments": Deployments.Deployment;
  "PUT workers/scripts/*/schedules": Schedules.ScheduleUpdateResponse;
  "PATCH workers/scripts/*/script-settings": Scripts.ScriptSetting;
  "GET workers/scripts/*/secrets": Secrets.SecretListResponse[];
  "PATCH workers/scripts/*/secrets-bulk": Secrets.SecretBulkUpdateResponse;
  "GET workers/scripts/*/settings": Settings.ScriptAndVersionSettingGetResponse;
  "POST workers/scripts/*/subdomain": Subdomain.SubdomainCreateResponse;
  "POST workers/scripts/*/versions": WithBindings<Versions.VersionCreateResponse>;
  "GET workers/scripts/*/versions/*": WithBindings<Versions.VersionGetResponse>;
  "POST containers/image-preparations": Images.ImagePrepareResponse;
  "POST containers/applications": Applications.ApplicationCreateResponse;
  "GET containers/applications/*": Applications.ApplicationGetResponse;

  "GET workers/services/*": Undescribed;
  "POST workers/scripts/*/domains/changeset": Undescribed;
  "PUT workers/scripts/*/domains/records": Undescribed;
  "POST /graphql": Undescribed;
}>;
