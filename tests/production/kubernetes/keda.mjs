import { ScaledObject, TriggerAuthentication } from "@kubernetes-models/keda/keda.sh/v1alpha1";

/** Models that are generated from KEDA's own schemas. */
export const KEDA_KINDS = { ScaledObject, TriggerAuthentication };
