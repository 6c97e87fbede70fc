import { Icon } from '../common/icon.js';
import { PhotoPicker, Thumbnail } from './photo-tiles.js';

/** The photos of a form that has not been saved yet. */
export function DraftPhotos({ photos, onChange }: { photos: File[]; onChange(photos: File[]): void }) {
  return (
    <ul className="photos" aria-label="New photos">
      {photos.map((photo, index) => (
        <li key={index}>
          <Thumbnail photo={photo} description={photo.name} />
          <button
            type="button"
            className="button remove"
            aria-label={`Remove ${photo.name}`}
            onClick={() => onChange(photos.toSpliced(index, 1))}
          >
            <Icon name="close" />
          </button>
        </li>
      ))}
      <li>
        <PhotoPicker onPick={(picked) => onChange([...photos, ...picked])} />
      </li>
    </ul>
  );
}
