export function RoleChoice({
  roles,
  chosen,
  onChange,
}: {
  roles: string[];
  chosen: readonly string[];
  onChange: (chosen: string[]) => void;
}) {
  // Also show a chosen role that is no longer configured, so that the user can remove it.
  return (
    <fieldset class="role-choice row">
      <legend>Roles</legend>
      {[...new Set([...roles, ...chosen])].map((role) => (
        <label key={role}>
          <input
            type="checkbox"
            checked={chosen.includes(role)}
            onChange={() =>
              onChange(chosen.includes(role) ? chosen.filter((other) => other !== role) : [...chosen, role])
            }
          />
          {role}
        </label>
      ))}
    </fieldset>
  );
}
