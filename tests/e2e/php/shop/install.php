<?php

// Installs client/php with Composer, as a user would, in the folder that SHOP_DIR names or else in
// a temporary one. Gives that folder. The frameworks are Debian's, so it needs no network.

declare(strict_types=1);

return (function (): string {
    $folder = getenv('SHOP_DIR') ?: sys_get_temp_dir() . '/haricot-shop-' . md5(__DIR__);
    if (!is_file("$folder/vendor/autoload.php")) {
        is_dir("$folder/bootstrap/cache") || mkdir("$folder/bootstrap/cache", recursive: true);
        is_link("$folder/config") || symlink(__DIR__ . '/config', "$folder/config");
        file_put_contents("$folder/composer.json", json_encode([
            'repositories' => [
                ['type' => 'path', 'url' => dirname(__DIR__, 4) . '/client/php'],
                ['packagist' => false],
            ],
            'require' => ['haricot/client' => '@dev'],
            'autoload' => ['psr-4' => ['App\\' => __DIR__ . '/src']],
        ]));
        $environment = ['COMPOSER_HOME' => "$folder/.composer", 'COMPOSER_DISABLE_NETWORK' => '1'] + getenv();
        $command = ['composer', 'install', '--quiet', '--no-interaction', '--no-plugins'];
        proc_close(proc_open($command, [1 => STDERR], $pipes, $folder, $environment)) === 0 || exit(1);
    }
    require "$folder/vendor/autoload.php";
    return $folder;
})();
