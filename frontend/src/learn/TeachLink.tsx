import { GraduationCap } from "lucide-react";
import { Link } from "wouter";

export function TeachLink() {
  return (
    <Link className="button" data-variant="primary" href="/teach">
      <GraduationCap />
      Post a correction
    </Link>
  );
}
