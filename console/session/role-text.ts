import { defineText } from "../text/language.ts";

export const useRoleText = defineText({
  viewer: ["Viewer", "查看者"],
  operator: ["Operator", "操作员"],
  admin: ["Admin", "管理员"],
  cluster_admin: ["Cluster admin", "集群管理员"],
});
