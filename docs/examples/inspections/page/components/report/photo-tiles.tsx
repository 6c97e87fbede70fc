import { type ChangeEvent, useEffect, useState } from 'react';
import { Icon } from '../common/icon.js';

export function Thumbnail({ photo, description }: { photo: Blob; description: string }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const url = URL.createObjectURL(photo);
    setUrl(url);
    return () => URL.revokeObjectURL(url);
  }, [photo]);

  return <img src={url} alt={description} />;
}

export function PhotoPicker({ onPick }: { onPick(photos: File[]): void }) {
  function onChange({ target }: ChangeEvent<HTMLInputElement>) {
    onPick([...(target.files ?? [])]);
    // Otherwise, picking the same file again would fire no event.
    target.value = '';
  }

  return (
    <label className="photo-picker">
      <Icon name="camera" /> Add photos
      <input type="file" accept="image/jpeg,image/png,image/webp" multiple onChange={onChange} />
    </label>
  );
}
