import { type SubmitEvent, useRef, useState } from 'react';
import type { StoredProblem } from 'surefetch/outbox';
import { CONDITIONS, type Condition, type Fields } from '../../../lib/report.js';
import { useAction } from '../../data/action.js';
import { goTo, links } from '../../data/route.js';
import { useWorkspace } from '../../data/workspace.js';
import { addPhotos } from '../../data/writes.js';
import { ErrorMessage } from '../common/error-message.js';
import { Heading } from '../common/heading.js';
import { CONDITION_LABELS } from '../common/words.js';
import { DraftPhotos } from './draft-photos.js';
import { TextField } from './text-field.js';

interface ReportFormProps {
  title: string;
  reportId: string;
  initial: Fields;
  fieldErrors?: StoredProblem['fieldErrors'];
  cancelLink: string;
  save(fields: Fields): Promise<void>;
}

export function ReportForm({
  title,
  reportId,
  initial,
  fieldErrors = [],
  cancelLink,
  save,
}: ReportFormProps) {
  const workspace = useWorkspace();
  const [photos, setPhotos] = useState<File[]>([]);
  const errorOf = (name: keyof Fields) => fieldErrors.find(({ path }) => path[0] === name)?.detail;

  const saving = useAction(async (fields: Fields) => {
    await save(fields);
    for (const photo of photos) {
      await addPhotos(workspace, reportId, [photo]);
      // If the next photo does not fit on the device, saving again must not add this one twice.
      setPhotos((left) => left.filter((other) => other !== photo));
    }
  });

  // A second click can come before React has disabled the button.
  const isSaving = useRef(false);
  function onSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (isSaving.current) return;
    isSaving.current = true;
    saving.mutate(fieldsOf(event.currentTarget), {
      onSuccess: () => goTo(links.report(reportId)),
      onError: () => {
        isSaving.current = false;
      },
    });
  }

  return (
    <form className="report" onSubmit={onSubmit}>
      <Heading>{title}</Heading>
      <div className="card fields">
        <TextField name="site" initial={initial.site} error={errorOf('site')} required />
        <fieldset className="choices">
          <legend>Condition</legend>
          {CONDITIONS.map((choice) => (
            <label key={choice}>
              <input
                type="radio"
                name="condition"
                value={choice}
                defaultChecked={choice === initial.condition}
              />
              {CONDITION_LABELS[choice]}
            </label>
          ))}
        </fieldset>
        <TextField name="notes" initial={initial.notes} error={errorOf('notes')} multiline />
        <DraftPhotos photos={photos} onChange={setPhotos} />
      </div>
      <ErrorMessage error={saving.error}>
        This could not be stored on the device. Is its storage full?
      </ErrorMessage>
      <div className="actions">
        <button type="submit" className="button primary" disabled={saving.isPending}>
          Save report
        </button>
        <a className="button" href={cancelLink}>
          Cancel
        </a>
      </div>
    </form>
  );
}

function fieldsOf(form: HTMLFormElement): Fields {
  const { site, condition, notes } = Object.fromEntries(new FormData(form));
  return { site: site as string, condition: condition as Condition, notes: notes as string };
}
