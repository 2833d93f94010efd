apiVersion: v2
name: spinneret
description: The masters and workers of a Spinneret cluster, on your own etcd and MySQL
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
