import { GraduationCap } from "lucide-react";
import { Link } from "wouter";
import { can, useMember } from "../access/member";

export function TeachLink() {
  if (!can(useMember(), "contributor")) return null;
  return (
    <Link className="button" data-variant="primary" href="/teach">
      <GraduationCap />
      Post a correction
    </Link>
  );
}
