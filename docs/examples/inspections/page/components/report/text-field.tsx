import { useId } from 'react';
import { FIELD_LABELS } from '../common/words.js';

interface TextFieldProps {
  name: 'site' | 'notes';
  initial: string;
  /** Why the server rejected this field. */
  error: string | undefined;
  required?: boolean;
  multiline?: boolean;
}

export function TextField({ name, initial, error, required, multiline }: TextFieldProps) {
  const id = useId();
  const Control = multiline ? 'textarea' : 'input';

  return (
    <div className="field">
      <label htmlFor={id}>{FIELD_LABELS[name]}</label>
      <Control
        id={id}
        name={name}
        defaultValue={initial}
        required={required}
        aria-invalid={error !== undefined}
        aria-describedby={error && `${id}-error`}
      />
      {error && (
        <p id={`${id}-error`} className="error">
          {error}
        </p>
      )}
    </div>
  );
}
