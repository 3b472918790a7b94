package index

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebhookConfig is what a validating and a mutating webhook configuration say about trust.
type WebhookConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []Webhook `json:"webhooks"`
}

// Webhook is one entry of a WebhookConfig.
type Webhook struct {
	Name         string `json:"name"`
	ClientConfig struct {
		CABundle []byte `json:"caBundle"`
	} `json:"clientConfig"`
}
