<script>
export let data;
</script>

<output>{JSON.stringify(data)}</output>
