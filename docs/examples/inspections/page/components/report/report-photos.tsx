import { useAction } from '../../data/action.js';
import { usePhoto } from '../../data/queries.js';
import type { Row } from '../../data/rows.js';
import { useWorkspace } from '../../data/workspace.js';
import { addPhotos } from '../../data/writes.js';
import { ErrorMessage } from '../common/error-message.js';
import { StatusBadge } from '../common/status-badge.js';
import { PhotoPicker, Thumbnail } from './photo-tiles.js';

export function ReportPhotos({ row }: { row: Row }) {
  const workspace = useWorkspace();
  const adding = useAction((photos: File[]) => addPhotos(workspace, row.report.id, photos));

  return (
    <section aria-labelledby="photos-title">
      <h3 id="photos-title">Photos</h3>
      <ul className="photos">
        {row.report.photoIds.map((photoId, index) => (
          <Photo
            key={photoId}
            row={row}
            photoId={photoId}
            description={`Photo ${index + 1} of ${row.report.site}`}
          />
        ))}
        <li>
          <PhotoPicker onPick={adding.mutate} />
        </li>
      </ul>
      <ErrorMessage error={adding.error}>
        A photo could not be stored on the device. Is its storage full?
      </ErrorMessage>
    </section>
  );
}

function Photo({ row, photoId, description }: { row: Row; photoId: string; description: string }) {
  const { data: photo, isError } = usePhoto(row.report.id, photoId);
  const entry = row.entries.find(({ meta }) => meta.kind === 'photo' && meta.photoId === photoId);

  return (
    <li>
      {photo && <Thumbnail photo={photo} description={description} />}
      {isError && <small className="muted">Not on this device yet</small>}
      {entry && <StatusBadge status={entry.state === 'parked' ? 'attention' : 'waiting'} />}
    </li>
  );
}
